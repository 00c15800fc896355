PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
# Each Pulumi command starts Python three times, which without cached bytecode takes twice as long.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-quick test-long benchmark benchmark-scale lint docs install

demo: $(INSTALLED)  ## The whole story on a throw-away cluster
	$(BIN)/kafka-tenancy demo

test: $(INSTALLED)  ## All but the long tests, against real Kafka and Pulumi
	$(BIN)/pytest -m "not long"

test-quick: $(INSTALLED)  ## No broker
	$(BIN)/pytest tests/unit -m "not long"

test-long: $(INSTALLED)  ## What does not fit in `make test`
	$(BIN)/pytest -m long

benchmark: $(INSTALLED)  ## Against Jikkou and the Terraform provider, whose programs are JIKKOU and PEER
	$(BIN)/python -m benchmark compare $(if $(JIKKOU),--jikkou "$(JIKKOU)") $(if $(PEER),--peer "$(PEER)") $(OPTIONS)

benchmark-scale: $(INSTALLED)  ## 1,000 tenants against 100
	$(BIN)/python -m benchmark scale $(OPTIONS)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports

docs: $(INSTALLED)  ## The reference of keys and commands
	$(BIN)/python docs/reference.py

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	@echo "Installing the package and its test tools into .venv, which takes a minute or two."
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev,aws,msk,vault]"
	touch $@
