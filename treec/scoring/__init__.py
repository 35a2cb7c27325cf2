"""Predictions, reasons and metrics for whole tables."""
