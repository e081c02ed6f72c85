"""`train --adapt`: adapts the debt models to a team's labels."""
