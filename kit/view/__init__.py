"""Traces and outcomes in words and pictures: as text, HTML, a plotly animation and SVG."""
