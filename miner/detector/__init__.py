"""XGBoost trees that find connectives, senses, arguments and implicit sites."""
