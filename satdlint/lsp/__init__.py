"""The language server: debt shown in an editor as it is typed."""
