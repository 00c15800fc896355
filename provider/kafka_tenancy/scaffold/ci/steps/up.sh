if ! kafka-tenancy up --env "$ENVIRONMENT" --yes --cache .stacks-cache.json; then
  echo "If a killed run left a stack locked, start a run that unlocks it, as the README says." >&2
  exit 1
fi
