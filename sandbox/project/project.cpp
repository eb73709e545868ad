#include "sandbox/project/project.h"

#include <fmt/core.h>

#include "base/text.h"
#include "sandbox/project/git_places.h"
#include "sandbox/project/held_files.h"
#include "sandbox/project/take_baseline.h"

namespace postern::sandbox {
namespace {

namespace fs = std::filesystem;
using Kind = Mask::Kind;
using Clock = std::chrono::steady_clock;

std::vector<Path> listing_of(const Path& folder) {
  std::error_code missing;
  return open_plainly(folder, O_PATH | O_DIRECTORY)
             ? std::vector<Path>(fs::directory_iterator(folder, missing), {})
             : std::vector<Path>();
}

}  // namespace

Project::Project(ProjectState state, const Plan& plan, const Settings& settings,
                 const std::vector<uint16_t>& host_ports, std::function<void(const std::string&)> tell)
    : state_(std::move(state)),
      folders_(plan, state_),
      tell_(std::move(tell)),
      runs_(state_),
      copies_(state_),
      users_git_(UsersGit::read(plan)),
      masked_(folders_.masked_files(settings, host_ports)) {
  tell_(what_git_lacks(plan));
  take_stock(plan, settings);
  sweeper_.emplace([&] { watch_.close(); }, [&] { tell_(sweep(state_, runs_, *baseline_)); });
  if (!settings.sandbox.keeps_settings_read_only) held_ = held_files_to_give(*baseline_, repositories_);
}

void Project::take_stock(const Plan& plan, const Settings& settings) {
  const Fd lock = lock_folder(state_.folder);
  tell_(sweep_after_crash(state_, runs_));
  is_first_run_ = runs_.leave();
  runs_.join();
  survey_.before_folder = [this](const Path& folder) { watch_.add_within_limit(folder); };
  folders_.survey(survey_);
  BaselineOrders orders{folders_.writable(),
                        {},
                        {plan.working_folder / "postern.yaml"},
                        plan.working_folder,
                        users_git_.settings};
  for (const Path& path : settings.sandbox.write)
    orders.written.push_back((fs::weakly_canonical(fs::absolute(path)) / "").parent_path());
  if (!settings.file.empty()) orders.policies.push_back(settings.file);
  take_baseline(orders, survey_, repositories_, baseline_.emplace(state_));
  std::vector<Root> with_stores = folders_.writable();
  if (root_of(state_.project, with_stores) != nullptr) with_stores.push_back({state_.project});
  for (const Root& root : with_stores) {
    if (Path store = HeldFiles(root).prepare(); !store.empty()) survey_.stores.push_back(std::move(store));
  }
  if (is_first_run_) remove_plainly(copies_.folder().path() / GitView::kWrapperFolder / "git");
}

void Project::put_secrets_in(Secrets& secrets) {
  masked_.add(survey_);
  for (const auto& [path, file] : held_) {
    if (root_of(path, baseline_->roots())->kind_of(path).is_dotenv)
      masked_.add(path, MaskedFiles::Role::kDotenv, file);
  }
  masked_.read_again();
  if (const Status fits = masked_.check_limits(); !fits)
    throw SetupError(fits.error().message + "; leave some out with sandbox.hide");
  masked_.put_secrets_in(secrets);
}

void Project::complete(Plan& plan) {
  plan.private_folder = copies_.folder().path();
  for (const std::vector<Path>* paths : {&survey_.unmaskable, &survey_.closed, &survey_.stores}) {
    for (const Path& path : *paths) plan.masks.emplace(path, Mask{Kind::kEmpty, "", false});
  }
  plan.home_files[".config/git/config"].content += GitView::kFilter;
  // With this there, `git config --global` leaves the other alone.
  plan.home_files[".gitconfig"].is_only_a_start = true;
  for (const auto& [file, text] : users_git_.named_files) {
    if (root_of(file, folders_.shown()) != nullptr) continue;
    if (is_within(file, plan.home)) plan.home_files[file.lexically_relative(plan.home)] = {text};
    if (!is_within(file, plan.home)) plan.readable.push_back(file);
  }
  // Where only listed commands run, no script does.
  if (plan.commands.empty() && !survey_.git_folders.empty() && plan.environment.contains("PATH"))
    plan.environment["PATH"].insert(0, PrivateCopies::inside(GitView::kWrapperFolder).string() + ":");
}

void Project::begin(Launcher& launcher, std::shared_ptr<const Policy> policy, Services services) {
  sweeper_->await(launcher.init());
  policy_ = std::move(policy);
  services_ = std::move(services);
  masks_ = &launcher.masks();
  for (const auto& [path, kind] : masks_->kinds()) watch_.add(path.parent_path());
  for (const Path& path : masked_.paths()) watch_.add(path.parent_path());
  copies_.folder().make_mount_point(GitView::kRequestFolder, true);
  watch_.add(copies_.folder().path() / GitView::kRequestFolder);

  const GuardParts parts{state_, *baseline_, repositories_, copies_,
                         watch_, *masks_,    policy_,       services_.announce};
  git_.emplace(parts, fs::weakly_canonical(folders_.private_home()), users_git_.overrides())
      .consider(survey_);
  settings_.emplace(parts, masked_, held_).begin(survey_.settings);
  view_.emplace(parts, users_git_, folders_.private_home());
  follow_masked_files();
  git_->follow();
  settings_->follow();
  view_->follow(settings_->with_placeholders());
  baseline_->save();
  std::vector<Path> with_secrets = masked_.masked();
  std::ranges::copy(settings_->with_placeholders(), std::back_inserter(with_secrets));
  folders_.remember_masked(with_secrets, is_first_run_);
  if (is_first_run_) remove_unused_copies();
  warn_of_what_git_holds();
}

// Those of a configuration or of hooks that the user has changed since.
void Project::remove_unused_copies() const {
  std::set<Path> used = git_->copies();
  used.merge(view_->copies());
  const Fd lock = lock_folder(state_.folder);
  const bool is_alone = runs_.leave();
  runs_.join();
  std::error_code ignored;
  for (const Path& copy : is_alone ? listing_of(copies_.folder().path() / "git") : std::vector<Path>()) {
    if (!used.contains("git" / copy.filename())) fs::remove_all(copy, ignored);
  }
}

void Project::warn_of_what_git_holds() {
  std::vector<Path> tracked;
  std::vector<Path> hidden;
  std::set<std::string> failures;
  for (const auto& [path, kind] : masks_->kinds()) {
    Repository* repository =
        root_of(path, folders_.shown()) != nullptr ? repositories_.nearest(path) : nullptr;
    if (repository == nullptr || path.native().contains("/.git/") || path.filename() == ".git") continue;
    if (kind == Kind::kContent && !repository->blob_of(path).empty()) tracked.push_back(path);
    if (kind == Kind::kEmpty && repository->tracks_below(path)) hidden.push_back(path);
    if (!repository->index_status()) failures.insert(repository->index_status().error().message);
  }
  if (!tracked.empty())
    tell_(fmt::format(
        "postern: warning: git tracks {}, so the agent can read what was committed with `git show`\n",
        state_.shown(tracked)));
  if (!hidden.empty())
    tell_(fmt::format(
        "postern: warning: git tracks files in {}, which is hidden, so a commit inside may delete them\n",
        state_.shown(hidden)));
  for (const std::string& failure : failures)
    tell_(fmt::format("postern: warning: the system's git cannot tell which files are tracked: {}\n",
                      printable(failure)));
}

Launcher::Watcher Project::watcher() {
  return {watch_.descriptor(), [this] { look(); }};
}

void Project::look() {
  constexpr auto kTick = std::chrono::milliseconds(90);
  // Directories without a watch are scanned instead, for at most one part in kRescanTimeRatio of the time.
  constexpr int kRescanTimeRatio = 20;
  const auto start = Clock::now();
  const bool is_rescan_due = !watch_.is_complete() && start >= next_rescan_;
  FolderWatch::Changes changes = watch_.take();
  changes.has_missed_some |= is_rescan_due;
  const bool has_changes = take_changes(changes);
  if (is_rescan_due) next_rescan_ = start + (Clock::now() - start) * kRescanTimeRatio;
  if (!has_changes && Clock::now() < next_look_) return;
  // What has fallen off is laid again before anything slower is done.
  settings_->drop_deleted(changes.deleted);
  masks_->lay();
  follow();
  next_look_ = Clock::now() + kTick;
}

// Says whether any of them matters.
bool Project::take_changes(const FolderWatch::Changes& changes) {
  const auto is_guarded = [&](const Path& path) {
    return masks_->find(path) != nullptr || git_->watches(path.parent_path()) ||
           is_within(path, copies_.folder().path());
  };
  const bool matters =
      std::ranges::any_of(changes.deleted, is_guarded) || std::ranges::any_of(changes.written, is_guarded);
  Survey found{.before_folder = survey_.before_folder, .hidden = survey_.hidden, .skips_installed = true};
  std::set<Path> written(changes.written.begin(), changes.written.end());
  for (const Root& root : changes.has_missed_some ? folders_.shown() : std::vector<Root>())
    written.insert(root.path);
  for (const Path& path : written) {
    const Root* root = root_of(path, folders_.shown());
    if (root == nullptr) continue;
    if (baseline_->holds_within(Baseline::List::kNamed, path)) attempt([&] { found.add_as_setting(path); });
    if (path == root->path / ".postern") found.stores.push_back(path);
    if (!root->kind_of(path).is_in_git && path != root->path / ".postern")
      attempt([&] { found.add(*root, path); });
  }
  for (const Path& store : found.stores) masks_->set(store, {Kind::kEmpty});
  masked_.add(found);
  git_->consider(found);
  for (const Path& path : found.settings) settings_->consider(path);
  return matters || !found.dotenvs.empty() || !found.settings.empty() || !found.stores.empty();
}

// A full disk, say, must not end the run. The masks that there are stay, and the next look tries again.
void Project::attempt(const std::function<void()>& work) {
  constexpr size_t kMostWarnings = 20;
  try {
    work();
  } catch (const std::runtime_error& error) {
    if (warnings_.size() < kMostWarnings && warnings_.insert(error.what()).second)
      services_.announce("warning: " + printable(error.what()));
  }
}

void Project::follow() {
  attempt([&] { follow_masked_files(); });
  attempt([&] { git_->follow(); });
  masks_->lay();
  attempt([&] { settings_->follow(); });
  const std::vector<Path> requests = listing_of(copies_.folder().path() / GitView::kRequestFolder);
  if (!requests.empty()) attempt([&] { settings_->release_tracked(view_->unignored_copies()); });
  attempt([&] { view_->follow(settings_->with_placeholders()); });
  masks_->lay();
  attempt([&] { baseline_->save(); });
  std::ranges::for_each(requests, remove_plainly);
}

void Project::follow_masked_files() {
  const bool has_changed = masked_.read_again();
  if (!has_changed && masked_.has_started()) return;
  const auto is_hosts = [&](const Path& path) {
    return baseline_->is_guarded(path) && masks_->find(path) != nullptr;
  };
  const auto mask_all = [&] {
    for (auto& [path, mask] : masked_.masks(*policy_, repositories_, is_hosts))
      masks_->set(path, std::move(mask));
  };
  // Masks are quicker to make than a policy, which then knows more to hide.
  mask_all();
  if (Secrets secrets = policy_->secrets(); has_changed && masked_.put_secrets_in(secrets)) {
    if (masked_.has_started()) masks_->lay();
    policy_ = services_.change_secrets([&](Secrets& latest) { masked_.put_secrets_in(latest); });
    mask_all();
  }
  const bool is_start = !masked_.has_started();
  masked_.settle();
  if (is_start) return;
  folders_.remember_masked(masked_.masked(), false);
  if (const Status fits = masked_.check_limits(); !fits)
    throw SetupError(fits.error().message + ", and the rest are not protected");
}

// For what has happened in the last moment.
void Project::end() {
  next_look_ = {};
  attempt([&] { look(); });
  attempt([&] { settings_->follow(true); });
  services_ = {};
  watch_.close_in_background();
}

void Project::finish(const KeepQuestion& ask) {
  std::string report = git_->settle_configs();
  const auto add = [&](std::string_view before, const std::vector<Path>& paths, std::string_view after) {
    if (!paths.empty()) report += fmt::format("postern: {}{}{}\n", before, state_.shown(paths), after);
  };
  add("secrets were masked in ", masked_.masked(), "; `sandbox: {reveal: [NAME]}` in the policy shows one");
  add("secrets in ", {masked_.readable().begin(), masked_.readable().end()},
      " were readable, being new, but could not leave");
  add("git's index has another version of ", view_->left_behind(),
      ", or none, and the sandbox could not change yours; see `git status`");
  std::vector<Path> hook_folders;
  for (const Path& folder : baseline_->all(Baseline::List::kHookFolder)) {
    Repository* repository = folder.native().contains("/.git/") ? nullptr : repositories_.nearest(folder);
    if (repository != nullptr && repository->tracks_below(folder)) hook_folders.push_back(folder);
  }
  add("git now tracks hooks in ", hook_folders,
      ", where the sandbox had a private copy; `git diff` shows them, and `git restore` takes them");
  add("settings that may run programs were added to ",
      {git_->changed_configs().begin(), git_->changed_configs().end()},
      " during the run; check that they are yours");
  tell_(report);
  tell_(sweep(state_, runs_, *baseline_, ask));
  sweeper_->dismiss();
}

}  // namespace postern::sandbox
