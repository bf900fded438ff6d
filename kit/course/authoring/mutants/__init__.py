"""Tests an exercise's scenarios with small changes to its right answers."""
