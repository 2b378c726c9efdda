#!/usr/bin/env bash
# Rebuild every bundled model from public data. docs/models.md says what DATA must hold.
# It first builds their teacher into ./large; with `large` as a second argument, only that.
set -euo pipefail
data=${1:?usage: jobs/build-models.sh DATA [large]}
jobs=$(dirname "$0")
models=$jobs/../miner/models

english=("$data/gum" --treebank "$data/ud/english_ewt/en_ewt-ud-train.conllu" --overwrite)
gold=("${english[@]}" --credits "$jobs/credits.md")
build_large() {
    miner train pcp "${gold[@]}" --encoder FacebookAI/roberta-large --full-layers 18 \
        --frozen-layers 6 --learning-rate 6e-4 -o large
}
if [[ ${2:-} == large ]]; then
    build_large
    exit
fi

taught=("${english[@]}" --credits "$jobs/credits.md" --credits "$jobs/text-credits.md")
taught+=(--teacher large)
for name in web_c4 wikipedia wikipedia_freshwiki wikipedia_squad news_wikinews \
    news_onestopenglish fiction_standardebooks nonfiction_standardebooks \
    science_elife_magazine speeches_sotu; do
    taught+=(--unlabelled "$data/text/en_$name.parquet")
done

miner train detector "${gold[@]}" -o "$models/en"
build_large
miner train pcp "${taught[@]}" --epochs 1 -o "$models/base"
miner train pcp "${taught[@]}" --encoder sentence-transformers/all-MiniLM-L6-v2 --tuning full \
    --epochs 2 -o "$models/small"
miner train detector "${taught[@]}" -o "$models/en"
for name in base small; do
    miner train pcp "${english[@]}" --recalibrate "$name" -o "$models/$name"
done

turkish=("$data/ted-mdb/Turkish" --split dev --language tr --rules "$jobs/tr-rules.json")
for treebank in "$data"/ud/turkish_*/*.conllu; do
    turkish+=(--treebank "$treebank")
done
miner train detector "${turkish[@]}" --credits "$jobs/tr-credits.md" --overwrite -o "$models/tr"
