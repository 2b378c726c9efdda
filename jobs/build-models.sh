#!/usr/bin/env bash
# Rebuild every bundled model from public data. docs/models.md says what DATA must hold.
set -euo pipefail
data=${1:?usage: jobs/build-models.sh DATA}
root=$(dirname "$0")/..

english=(
    "$data/gum" --treebank "$data/ud/english_ewt/en_ewt-ud-train.conllu"
    --credits "$root/jobs/credits.md" --overwrite
)
miner train detector "${english[@]}" -o "$root/miner/models/en"
miner train pcp "${english[@]}" -o "$root/miner/models/base"

turkish=("$data/ted-mdb/Turkish" --split dev --language tr --rules "$root/jobs/tr-rules.json")
for treebank in "$data"/ud/turkish_*/*.conllu; do
    turkish+=(--treebank "$treebank")
done
miner train detector "${turkish[@]}" --credits "$root/jobs/tr-credits.md" --overwrite \
    -o "$root/miner/models/tr"
