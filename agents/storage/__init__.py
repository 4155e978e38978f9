"""What the team keeps in the database through LangGraph: checkpoints and memories."""
