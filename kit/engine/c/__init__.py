"""The scheduler, and the models of what C and C++ programs call."""
