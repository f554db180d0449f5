"""The workbench's state: what is chosen, what is training, and what there is to draw."""
