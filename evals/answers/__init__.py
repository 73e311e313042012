"""How often `deep=true` answers real questions, and the fitting of the ranking's weights."""
