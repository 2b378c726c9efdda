#!/usr/bin/env bash
# Rebuild every bundled model from public data. docs/models.md says what DATA must hold.
# With `large` as a second argument, build only that model, into ./large.
set -euo pipefail
data=${1:?usage: jobs/build-models.sh DATA [large]}
jobs=$(dirname "$0")
models=$jobs/../miner/models

english=("$data/gum" --treebank "$data/ud/english_ewt/en_ewt-ud-train.conllu" --overwrite)
gold=("${english[@]}" --credits "$jobs/credits.md")
if [[ ${2:-} == large ]]; then
    exec miner train pcp "${gold[@]}" --encoder FacebookAI/roberta-large --full-layers 18 \
        --learning-rate 5e-4 -o large
fi

taught=("${english[@]}" --credits "$jobs/credits.md" --credits "$jobs/text-credits.md")
for name in web_c4 wikipedia wikipedia_freshwiki wikipedia_squad news_wikinews \
    news_onestopenglish fiction_standardebooks nonfiction_standardebooks \
    science_elife_magazine speeches_sotu; do
    taught+=(--unlabelled "$data/text/en_$name.parquet")
done

# `base` learns from the gold alone, and then teaches `small` and the final trees.
miner train detector "${gold[@]}" -o "$models/en"
miner train pcp "${gold[@]}" -o "$models/base"
miner train pcp "${taught[@]}" --encoder sentence-transformers/all-MiniLM-L6-v2 --tuning full \
    --epochs 1 -o "$models/small"
miner train detector "${taught[@]}" -o "$models/en"
for name in base small; do
    miner train pcp "${english[@]}" --recalibrate "$name" -o "$models/$name"
done

turkish=("$data/ted-mdb/Turkish" --split dev --language tr --rules "$jobs/tr-rules.json")
for treebank in "$data"/ud/turkish_*/*.conllu; do
    turkish+=(--treebank "$treebank")
done
miner train detector "${turkish[@]}" --credits "$jobs/tr-credits.md" --overwrite -o "$models/tr"
