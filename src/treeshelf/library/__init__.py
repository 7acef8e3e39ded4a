"""The facade and its wiring."""
