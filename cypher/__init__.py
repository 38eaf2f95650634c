"""Cypher statements, as package data."""
