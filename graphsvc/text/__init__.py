"""Texts to emotion, polarity, intensity and topics."""
