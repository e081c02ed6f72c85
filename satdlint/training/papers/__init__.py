"""Reproductions of published experiments, one package per paper."""
