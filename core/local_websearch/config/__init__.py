"""Settings and profiles: what the user asked for, validated."""
