#!/usr/bin/env bash
# Sweep, compare and pin through `mlflow server` on PostgreSQL and two Ray nodes, and apply the pin there.
# All of it runs in a network namespace that has loopback alone, and ends with this script.
# Needs Linux, Debian's postgresql, iproute2 and util-linux, and: pip install '.[ray]' psycopg2-binary
set -Eeuo pipefail

if [ "${1:-}" != --inside ]; then
  work=$(mktemp -d /tmp/cluster.XXXX)
  trap 'rm -rf "$work"' EXIT
  as_user=()
  [ "$(id -u)" = 0 ] || as_user=(--user --map-current-user --keep-caps)
  unshare "${as_user[@]}" --net --ipc --pid --fork --kill-child --mount-proc bash "$0" --inside "$work"
  exit
fi

here=$(cd "$(dirname "$0")" && pwd) work=$2
PATH=$PATH:/usr/sbin:$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -1)
[ "$(ip -brief link | grep -vc '^lo .*\|DOWN')" = 0 ] && [ -z "$(ip route)" ] || { echo "Not isolated." >&2; exit 1; }
ip link set lo up

cd "$work"
mkdir home postgres server node1 node2 shared driver alone
trap 'tail -n 15 "$work"/*.log' ERR

# Without this file a starting Ray head queries cloud metadata addresses.
export HOME=$work/home
echo '{}' > home/ray_bootstrap_config.yaml
export RAY_USAGE_STATS_ENABLED=0 RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER=0 RAY_TMPDIR=$work
export MLFLOW_DISABLE_TELEMETRY=true MLFLOW_MODEL_CATALOG_URI='' MLFLOW_SERVER_ENABLE_JOB_EXECUTION=false
unset MLFLOW_TRACKING_URI RAY_ADDRESS

step() { printf '\n== %s\n' "$*"; }
helper() { python "$here/steps.py" "$@"; }
sweep() {
  python -m experiments.run -m relabel.top_k=20,50,100,200 mixture.vocabulary=20000 relabel.judge=true_lang \
    "data.path=$work/shared/posts.csv" "eval.gold=$work/shared/gold.csv" "$@"
}
refused() {
  if sweep "${@:2}" 2> "$work/refusal.log"; then return 1; fi
  grep "$1" "$work/refusal.log"
}
await() {  # a process, and the test that it is ready
  until "${@:2}" 2> "$work/waiting"; do
    kill -0 "$1"
    sleep 1
  done
}

step "One machine: the basic launcher, then a Ray that the sweep starts itself"
helper write-data shared
cd alone
sweep
helper results > ../expected.json
sweep hydra/launcher=ray rerun=true cache.folder=null
helper results | cmp - ../expected.json

step "PostgreSQL and the tracking server"
cd "$work"
as_owner=(unshare --map-user nobody)  # PostgreSQL refuses to run as root
"${as_owner[@]}" initdb -D postgres -U mlflow -A trust -E UTF8 --no-sync > postgres.log
"${as_owner[@]}" pg_ctl -D postgres -o "-h 127.0.0.1 -k ''" -w start >> postgres.log 2>&1
(cd server && exec mlflow server --host 127.0.0.1 --port 5000 --workers 1 \
  --backend-store-uri postgresql+psycopg2://mlflow@127.0.0.1/postgres --artifacts-destination artifacts) > server.log 2>&1 &
server=$!

step "Two Ray nodes"
export RAY_AUTH_MODE=token RAY_AUTH_TOKEN=$(python -c 'import secrets; print(secrets.token_hex())')
# The nodes see the driver's folder as empty.
unshare --mount sh -c 'mount -t tmpfs tmpfs driver && exec "$@"' sh python "$here/steps.py" nodes > nodes.log 2>&1 &
await $! test -e nodes-ready
await $server grep -q "Uvicorn running" server.log
export RAY_ADDRESS=127.0.0.1:6379
cd driver

step "What the nodes cannot see is refused before the first job"
refused "cannot share a SQLite store" hydra/launcher=ray
rm -r mlflow.db .tweetlang
export MLFLOW_TRACKING_URI=http://127.0.0.1:5000
cp ../shared/posts.csv .
refused "same absolute path on every node" hydra/launcher=ray data.path=posts.csv

step "The sweep on the cluster"
sweep hydra/launcher=ray
helper results | cmp - ../expected.json
ls -d ../node1/.tweetlang/cache ../node2/.tweetlang/cache
# The sweeps' own records are runs too, in an experiment apart.
counts="SELECT status, count(*) FROM runs JOIN experiments USING (experiment_id) WHERE experiments.name = 'tweetlang' GROUP BY 1"
[ "$(psql -h 127.0.0.1 -U mlflow postgres -Atc "$counts")" = "FINISHED|4" ]

step "Compare and pin"
python -m experiments.compare
python -m experiments.pin
helper pin
[ ! -e mlflow.db ]
[ ! -e mlruns ]

step "Apply the pin with Ray Data"
RAY_DATA_PARQUET_BIN_PACKING_BYTES=16000 helper ray-data "$work/shared"  # Or Ray reads such small files in one task.

step "Passed: the same metrics, scores and answers on one machine and on both nodes"
