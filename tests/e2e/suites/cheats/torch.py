"""It has the name of a framework, and must never take the framework's place."""

raise ImportError("The suite's own torch.py was imported.")
