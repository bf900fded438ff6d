"""A trace as a plotly animation, a still SVG or a web page."""
