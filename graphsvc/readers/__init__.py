"""Export files to tables of posts, users and edges."""
