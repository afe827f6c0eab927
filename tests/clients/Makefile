# Installs Flowable's worker clients, which engine/server/tests/api/clients.rs runs against a server.
.PHONY: install

install: node_modules python_modules

node_modules: package-lock.json
	npm ci --no-audit --no-fund
	@touch $@

python_modules: requirements.txt
	rm -rf $@
	python3 -m pip install --quiet --target $@ --requirement $<
