# Sets what the agents saw beside the audit and the origin's log. Prints the figures, and a line for each claim.
def by_path: group_by(.path) | map({(.[0].path): .}) | add;
def count(condition): map(select(condition)) | length;
def none($claim): if length == 0 then "ok: \($claim)" else "FAILED: \($claim): \(length), such as \(.[0])" end;
def some($claim): if length > 0 then "ok: \($claim)" else "FAILED: \($claim)" end;

def is_as_ruled:
  [.status, .reason] as $answer
  | if .kind == "denied" then $answer == [403, "denied_by_rule"]
    else $answer == [200, "allowed"] or (.kind == "once" and $answer == [429, "limit_exceeded"])
    end;
def needs_store: .kind | IN("limited", "once", "marked");
def is_excused:
  (.phase == "killed" and .error) or (.phase == "store-away" and needs_store and .reason == "state_unavailable");

($audit | map(select(.decision and .agent != "rogue" and .host == "api.test"))) as $decisions
| ($decisions | by_path) as $lines
| ($audit | map(select(.event == "open")) | by_path) as $opened
| ($origin | split("\n") | map(select(length > 1) | {path: .}) | by_path) as $arrivals
| ($requests | by_path) as $sent
| ($requests | map(select(.status))) as $answered
| ($answered | map(select($lines[.path] == null))) as $unrecorded
| ($requests | map(select(.error))) as $cut
| "phase\trequests\tredialled\tcut\tstate_unavailable",
  ($requests | group_by(.phase) | sort_by(.[0].ended)[]
    | [.[0].phase, length, count(.redialled), count(.error), count(.reason == "state_unavailable")] | @tsv),
  "\($requests | length) requests, \($answered | length) answered, \($decisions | length) audit lines",
  "\($unrecorded | length) answered without a line; \($cut | count($opened[.path])) of \($cut | length) cut have `open`",

  ([$answered | map(select(.status == 200).agent) | unique | select(length == 500)] | some("500 agents were served")),
  ($requests | map(select(is_as_ruled or is_excused | not))
    | none("only the crash cut requests, and only those that need the store failed without it")),
  ($cut | some("the crash hit open requests")),
  ($cut | group_by(.agent) | map(select(length > 1)) | none("it cost no agent more than one")),
  ($requests | map(select(.reason == "state_unavailable")) | some("the store was missed")),
  ($answered | map(select(.kind == "once" and .status == 200)) | group_by(.agent) | map(select(length > 1))
    | none("a limit of one held across replicas and restarts")),
  ($answered | map(select(.status == 200 and $arrivals[.path] == null)) | none("each 200 came from the origin")),
  ($answered | map(select(.phase != "killed" and ($arrivals[.path] | length) > (if .status == 200 then 1 else 0 end)))
    | none("nothing refused reached the origin, and but for the crash nothing reached it twice")),
  ($decisions | map(select($sent[.path] == null)) | none("each audit line has a request")),
  ($answered | map(select($lines[.path] and ($lines[.path] | map([.agent, .status, .reason])) != [[.agent, .status, .reason]]))
    | none("no answer has two lines, or one with another agent, status or reason")),
  ($unrecorded | map(select(.ended < $killed_at - 1000 or (.phase | IN("rolling", "killed") | not)))
    | none("each answer has a line, but for those of the second before the crash"))
