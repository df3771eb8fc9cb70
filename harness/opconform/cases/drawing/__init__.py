"""From a recipe to a case with concrete tensors."""
