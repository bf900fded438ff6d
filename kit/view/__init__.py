"""A trace as text, as HTML, as a plotly animation and as SVG."""
