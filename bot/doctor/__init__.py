"""`threadcrew doctor`: tries each part of a set-up."""
