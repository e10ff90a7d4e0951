#!/usr/bin/env bash
# Times whole processes beside libvips, on inputs made from a folder of JPEG and PNG photographs.
#   tests/bench/files.sh PHOTOGRAPHS [HALOTILE]
# Needs vips, hyperfine and GNU time. RUNS is the number of runs of each command, 10 unless set.
set -euo pipefail
photographs=$(readlink -f "${1:?Name a folder of photographs}")
halotile=$(readlink -f "${2:-$(dirname "$0")/../../build/bin/halotile}")
runs=${RUNS:-10}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
ln -s "$halotile" halotile

mapfile -d '' files < <(find "$photographs" -maxdepth 1 -type f -iregex '.*\.\(jpe?g\|png\)' -printf '%s %p\0' |
  sort -znr | cut -zd' ' -f2-)
vips thumbnail "${files[0]:?The folder has no JPEG or PNG file}" '12mp.jpg[Q=92,subsample-mode=on]' 4000 --height 3000 --size force
vips thumbnail "${files[0]}" 4k.png 3840 --height 2160 --size force
vips black dot.png 1 1
mkdir mixed
for ((i = 0; i < 200; i++)); do
  file=${files[i % ${#files[@]}]}
  cp "$file" "mixed/$i.${file##*.}"
done
# vips takes its quality in the output's name, and refuses one for a PNG.
for file in mixed/*; do
  [[ ${file,,} == *.png ]] && quality= || quality='[Q=90]'
  echo "$file out/${file#*/}$quality 2"
done >arguments

fresh='rm -rf out && mkdir out'
# Prints the peak memory in MB and the output's size in kB.
footprint() {
  eval "$fresh"
  command time -f %M -o peak sh -c "$1"
  echo "$(($(<peak) / 1000)) $(($(cat out/* | wc -c) / 1000))"
}

compare() {
  hyperfine --shell none --style none --warmup 1 --runs "$runs" --prepare "sh -c '$fresh'" --export-csv times \
    -n halotile "$2" -n vips "$3" 2>/dev/null
  awk -F, -v job="$1" -v footprints="$(footprint "$2") $(footprint "$3")" '{ median[NR] = 1000 * $4 } END {
    split(footprints, f, " ")
    printf "| %s | %.1f | %.1f | %.1f | %d, %d | %d, %d |\n", job, median[2], median[3], median[3] / median[2], f[1], f[3], f[2], f[4]
  }' times
}

echo "$(./halotile --version), $(vips --version), $(nproc) cores, median of $runs runs"
echo '| Job | halotile, ms | vips, ms | Ratio | Memory, MB | Output, kB |'
echo '|---|--:|--:|--:|--:|--:|'
compare '1x1 PNG' './halotile dot.png --gaussian 2 -o out/a.png' 'vips gaussblur dot.png out/a.png 2'
compare '12 MP JPEG' './halotile 12mp.jpg --gaussian 2 -o out/a.jpg' 'vips gaussblur 12mp.jpg out/a.jpg[Q=90] 2'
compare '4K PNG' './halotile 4k.png --gaussian 2 -o out/a.png' 'vips gaussblur 4k.png out/a.png 2'
compare '12 MP JPEG, unsharp' './halotile 12mp.jpg --unsharp 2 -o out/a.jpg' 'vips sharpen 12mp.jpg out/a.jpg[Q=90] --sigma 2'
compare '200 photographs' './halotile mixed --gaussian 2 -q -d out' "xargs -a arguments -L1 -P$(nproc) vips gaussblur"
