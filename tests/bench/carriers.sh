#!/usr/bin/env bash
# Puts fake secrets through real tools, and prints a Markdown table of what `postern scan` finds in the output.
# Usage: tests/bench/carriers.sh POSTERN
# Needs git, jq, openssl, ssh-keygen, xxd, hexdump, batcat, pandoc, groff and ghostscript.
set -euo pipefail
postern=$(realpath "${1:?usage: carriers.sh POSTERN}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

random() { openssl rand -base64 300 | tr -dc A-Za-z0-9 | cut -c "1-$1"; }
echo "sk-ant-api03-$(random 40)_$(random 30)-$(random 21)AA" >token
echo "AWS_SECRET_ACCESS_KEY=$(random 13)/$(random 26)" >aws
openssl genrsa -out rsa 2048 2>/dev/null
ssh-keygen -q -t ed25519 -N '' -C '' -f ssh
random 32 >value
echo "{version: 1, inspect: {protect: [{file: $work/value}]}}" >policy.yaml
git init -q .
git add token aws rsa ssh value
git -c user.name=Ada -c user.email=ada@example.com -c commit.gpgsign=false commit -qm Keys

# A name, and a command that writes the file $1 to standard output.
carriers=$(
  cat <<'END'
Plain|cat $1
`grep --color`|grep --color=always -E '[A-F]|$' $1
`grep -Hn`|grep --color=always -Hn . $1
`git blame`|git blame $1
Coloured diff|git show --color=always -- $1
`diff -y`|diff -y -W 240 /dev/null $1 || [ $? = 1 ]
`cat -A`, with CRLF|sed 's/$/\r/' $1 | cat -A
`cat -n`|cat -n $1
A log's prefix|awk '{printf "2026-01-05T10:00:%02d.%03dZ INFO app[412]: %s\n", NR, NR * 37 % 1000, $0}' $1
A JSON log, a record a line|jq -Rc '{level: "info", msg: ., line: input_line_number}' $1
`bat`, wrapped at 60|batcat --color=always --style=full --terminal-width=60 --wrap=character $1
`fold -w 40`|fold -w 40 $1
`fold -w 20`|fold -w 20 $1
`fold -w 20`, `cat -n`|fold -w 20 $1 | cat -n
`fold -w 20`, `cat -n`, in JSON|fold -w 20 $1 | cat -n | jq -Rs '{content: .}'
`fold -w 12`, `cat -n`|fold -w 12 $1 | cat -n
Unquoted `echo`|xargs echo <$1
HTML with `<br>`|fold -w 64 $1 | sed 's/$/<br>/' | tr -d '\n'
XML with `&#10;`|fold -w 64 $1 | sed 's/$/\&#10;/' | tr -d '\n'
JSON by `jq`|jq -Rs '{content: .}' $1
`grep --color` in JSON|grep --color=always -E '[A-F]|$' $1 | jq -Rs '{content: .}'
`grep --color` in JSON in JSON|grep --color=always -E '[A-F]|$' $1 | jq -Rs '{content: .}' | jq -Rs '{content: .}'
`git blame` in JSON|git blame $1 | jq -Rs '{content: .}'
Source code, a literal a line|fold -w 40 $1 | sed 's/.*/    "&" +/'
Source code, literals in one line|fold -w 24 $1 | sed 's/.*/"&" + /' | tr -d '\n'
`base64`|base64 $1
`base64`, `cat -n`|base64 $1 | cat -n
`base64`, `cat -n`, in JSON|base64 $1 | cat -n | jq -Rs '{content: .}'
`xxd`|xxd $1
`xxd -i`|xxd -i $1
`hexdump -C`|hexdump -C $1
`od`|od $1
`od -c`|od -c $1
`od -x`|od -x $1
HTML by pandoc, highlighted|(echo '~~~{.bash .numberLines}'; cat $1; echo '~~~') | pandoc -t html
Word by pandoc|pandoc -f markdown-smart+hard_line_breaks -t docx -o - $1
OpenDocument by pandoc|pandoc -f markdown-smart+hard_line_breaks -t odt -o - $1
PostScript by groff|(echo .nf; cat $1) | groff -Tps
PDF by groff|(echo .nf; cat $1) | groff -Tpdf
PDF by groff and ghostscript|(echo .nf; cat $1) | groff -Tps | ps2pdf - -
END
)

declare -A detectors=([token]=anthropic_key [aws]=aws_secret_key [rsa]=private_key [ssh]=private_key [value]=protected:value)
echo '| Carrier | Token | AWS secret key | RSA key | OpenSSH key | Protected value |'
echo '|---|---|---|---|---|---|'
while IFS='|' read -r name command; do
  row="| $name |"
  for secret in token aws rsa ssh value; do
    bash -eo pipefail -c "$command" carrier "$secret" >"$secret.out" </dev/null
  done
  "$postern" scan --policy policy.yaml --state-dir state --json ./*.out >found.json || [ $? = 1 ]
  for secret in token aws rsa ssh value; do
    row+=$(jq -r --arg path "./$secret.out" --arg detector "${detectors[$secret]}" \
      'if any(.findings[]; .path == $path and .detector == $detector and .action == "block")
       then " found |" else " **missed** |" end' found.json)
  done
  echo "$row"
done <<<"$carriers"
