#!/bin/sh
# Runs a throwaway Postgres until its input ends, and answers each line of input with one line:
#
#   url      the URL of a new, empty schema
#   bin      the folder of its programs
#   crash    stops the server abruptly
#   resume   starts it again
#
# It listens on a private socket, or on loopback with `--port PORT`. `--tls PORT FOLDER` adds that folder's server.crt
# and server.key. `--install` only makes sure that there is a Postgres. POSTGRES_BIN names the one to use.
set -eu
# shellcheck source=scripts/tools-path.sh
. "$(dirname "$0")/tools-path.sh"

# Postgres refuses to run as root, and no other user can read root's cache.
if [ "$(id -u)" = 0 ]; then
  unprivileged() { setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups "$@"; }
  prefix=/var/cache/tabane/postgres
else
  unprivileged() { "$@"; }
  prefix=$(dirname "$TABANE_TOOLS")/postgres
fi

find_postgres() {
  on_path=$(command -v initdb || true)
  for bin in "${POSTGRES_BIN:-}" /usr/lib/postgresql/1[5-9]/bin /usr/lib/postgresql/[2-8]?/bin "${on_path%/*}" "$prefix/bin"; do
    if [ -n "$bin" ] && unprivileged test -x "$bin/postgres"; then return; fi
  done
  if ! command -v micromamba >/dev/null; then
    echo "The tests need Postgres 15 or later. Install it, as with \`apt-get install postgresql\`." >&2
    exit 1
  fi
  micromamba create --yes --prefix "$prefix" --override-channels --channel conda-forge postgresql >&2
}

find_postgres
[ "${1:-}" != --install ] || exit 0

# The path of a socket must be short, and the folder within reach of the unprivileged user.
folder=$(unprivileged mktemp -d /tmp/tabane-postgres.XXXXXX)
control() { unprivileged "$bin/pg_ctl" --pgdata "$folder/data" --log "$folder/log" --silent "$@" </dev/null >/dev/null; }
start() { control start || { cat "$folder/log" >&2 && exit 1; }; }
put() { (umask 077 && unprivileged tee -a "$folder/$1" >/dev/null); }
trap 'control stop --mode immediate 2>/dev/null || true; rm -rf "$folder"' EXIT
trap 'exit 1' HUP INT PIPE TERM

password=$(od -An -N16 -tx1 /dev/urandom | tr -d ' ')
echo "$password" | put password
port=5432
address=$(echo "$folder" | sed 's|/|%2F|g')
settings="listen_addresses = ''"
if [ $# -gt 0 ]; then
  port=$2
  address=127.0.0.1
  settings="listen_addresses = '$address'"
fi
if [ "${1:-}" = --tls ]; then
  put server.crt <"$3/server.crt"
  put server.key <"$3/server.key"
  settings="$settings
    ssl = on
    ssl_cert_file = '$folder/server.crt'
    ssl_key_file = '$folder/server.key'"
fi

cd "$folder"
unprivileged "$bin/initdb" --pgdata data --username tabane --pwfile password --auth-local trust \
  --auth-host scram-sha-256 --encoding UTF8 --no-locale --no-sync >/dev/null
put data/postgresql.conf <<SETTINGS
    $settings
    port = $port
    unix_socket_directories = '$folder'
    max_connections = 300
SETTINGS
start

schemas=0
while read -r request; do
  case $request in
  url)
    schemas=$((schemas + 1))
    "$bin/psql" --no-psqlrc --quiet --host "$folder" --port "$port" --username tabane \
      --command "CREATE SCHEMA store$schemas" postgres </dev/null
    echo "postgres://tabane:$password@$address:$port/postgres?options=-csearch_path%3Dstore$schemas"
    ;;
  bin) echo "$bin" ;;
  crash)
    control stop --mode immediate
    echo stopped
    ;;
  resume) start && echo started ;;
  *) echo "unknown request: $request" >&2 && exit 1 ;;
  esac
done
