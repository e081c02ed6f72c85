"""Fine-tunes the encoder, and writes it as `deep.model`."""
