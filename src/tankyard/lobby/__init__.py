"""The application behind `tankyard ui`."""
