"""What each model's report says: a module or a folder for each, found by being here.

Everything is drawn from the results folder alone, so nothing here imports a model.
"""
