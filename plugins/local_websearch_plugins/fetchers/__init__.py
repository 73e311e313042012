"""Fast paths: sites with a cheaper or better source than their HTML."""
