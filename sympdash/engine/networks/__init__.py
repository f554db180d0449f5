"""Flax layers, SympNets and autoencoders."""
