#!/bin/sh
# Runs Flowable on 127.0.0.1, building it first if need be. Arguments go to Spring Boot, and JAVA_OPTIONS to the JVM.
# The database is H2 in memory, unless --spring.datasource.url=jdbc:postgresql://... names another.
set -eu
cd "$(dirname "$0")"
jar=target/flowable-server.jar
if [ ! -f "$jar" ] || [ -n "$(find pom.xml src -newer "$jar")" ]; then
  mvn --batch-mode --quiet package >&2
fi
# shellcheck disable=SC2086 # The options are several words.
exec java ${JAVA_OPTIONS:-} -jar "$jar" "$@"
