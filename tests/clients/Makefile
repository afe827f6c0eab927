# Installs Flowable's worker clients and zeep, which the tests in engine/server/tests/api run against a server.
.PHONY: install

install: node_modules python_modules

node_modules: package-lock.json
	npm ci --no-audit --no-fund
	@touch $@

python_modules: requirements.txt
	rm -rf $@
	python3 -m pip install --quiet --target $@ --requirement $<
