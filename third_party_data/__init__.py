"""Small redistributable data sets; README.md credits each."""
