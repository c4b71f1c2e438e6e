"""The only code that asks which device this is, or touches threads and compilation."""
