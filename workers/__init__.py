"""Celery app, tasks and schedule."""
