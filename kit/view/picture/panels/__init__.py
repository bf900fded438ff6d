"""The parts of the picture. Each draws one thing into a scene."""
