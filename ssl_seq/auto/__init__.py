"""The default classifier. `method.py` lists its steps, and `recipe.py` its tuned numbers."""
