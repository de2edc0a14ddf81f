"""How plain functions become machine code. It knows no game."""
