"""The pages' state, as Param models. No widgets."""
