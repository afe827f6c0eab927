//! What can be done to the selection and to the whole process, from a menu, a button or the keyboard.

use leptos::prelude::*;
use web_sys::KeyboardEvent;

use crate::document::{Document, Gap, Key, Kind, Node, Slot, capitalize, count, parse};
use crate::language::{t, translate};
use crate::layout::Arrangement;
use crate::parts::{self, Extra};
use crate::picker::Choice;
use crate::widgets::{closest, div, element, span};
use crate::{Panel, Studio, bar, embedding, files, library};

pub struct Command {
    pub icon: &'static str,
    pub label: &'static str,
    /// As [`shortcut`] spells it.
    pub keys: &'static str,
    /// The inspector has a button for it.
    pub prominent: bool,
    /// It acts on all that is selected.
    takes_many: bool,
    /// It changes the draft, and so is for Design alone.
    edits: bool,
    /// It needs the browser's storage, which an embedded designer leaves alone.
    stores: bool,
    applies: fn(&Document, &Node) -> bool,
    pub run: fn(Studio, Key),
}

const fn command(
    icon: &'static str,
    label: &'static str,
    keys: &'static str,
    applies: fn(&Document, &Node) -> bool,
    run: fn(Studio, Key),
) -> Command {
    Command {
        icon,
        label,
        keys,
        prominent: false,
        takes_many: false,
        edits: true,
        stores: false,
        applies,
        run,
    }
}

const fn prominent(command: Command) -> Command {
    Command {
        prominent: true,
        ..command
    }
}

const fn many(command: Command) -> Command {
    Command {
        takes_many: true,
        ..command
    }
}

const fn harmless(command: Command) -> Command {
    Command {
        edits: false,
        ..command
    }
}

/// A command whose keys work wherever the focus is, and that needs no selection.
const fn general(
    icon: &'static str,
    label: &'static str,
    keys: &'static str,
    run: fn(Studio, Key),
) -> Command {
    harmless(many(command(icon, label, keys, |_, _| true, run)))
}

const fn editing(command: Command) -> Command {
    Command {
        edits: true,
        ..command
    }
}

const fn storing(command: Command) -> Command {
    Command {
        stores: true,
        ..command
    }
}

fn is_activity(_: &Document, node: &Node) -> bool {
    node.kind.is_activity()
}

fn is_movable(_: &Document, node: &Node) -> bool {
    node.kind.is_activity() || node.slot.is_list()
}

fn takes_handlers(_: &Document, node: &Node) -> bool {
    node.kind.takes_handlers()
}

fn lacks(node: &Node, slot: Slot) -> bool {
    node.kind.takes_handlers() && node.children_in(slot).next().is_none()
}

#[rustfmt::skip]
static COMMANDS: &[Command] = &[
    command("plus", "Add step", "A", |_, _| true, |studio, key| studio.add_at(studio.current().gap_for(key))),
    command("plus", "Add step before", "Shift+A", is_activity, |studio, key| studio.add_at(Gap::Before(key))),
    command("flow", "Add step in parallel", "P", Document::can_wrap, Studio::add_beside),
    prominent(command("plus", "Add case", "B", |_, node| node.kind == Kind::Switch, add_arm)),
    prominent(command("plus", "Add branch", "B", |_, node| matches!(node.kind, Kind::Flow | Kind::Pick), add_arm)),
    prominent(command("link", "Add edge", "B", |_, node| node.kind == Kind::Graph,
        |studio, key| append(studio, key, Slot::Edges, r#"{"from":"","to":""}"#, "/from"))),
    prominent(command("wait", "Add deadline", "D", takes_handlers,
        |studio, key| append(studio, key, Slot::OnEvent, r#"{"timer":{"after":"P2D"}}"#, "/timer/after"))),
    prominent(command("onFault", "Handle failure", "F", takes_handlers, |studio, key| append(studio, key, Slot::OnFault, "{}", "/name"))),
    prominent(command("link", "Link to…", "L", Document::can_connect_from, Studio::choose_link_target)),
    prominent(many(command("scope", "Wrap in…", "W", Document::can_wrap, |studio, _| studio.offer_wrapping()))),
    prominent(command("unwrap", "Unwrap", "U", Document::can_unwrap, |studio, key| {
        studio.edit_and_tell(studio.current().unwrap(key), t!("Unwrapped {0}.", studio.describe(&[key])));
    })),
    command("receive", "Handle message", "", takes_handlers,
        |studio, key| append(studio, key, Slot::OnEvent, r#"{"message":"$id"}"#, "/message")),
    command("signal", "Handle signal", "", takes_handlers,
        |studio, key| append(studio, key, Slot::OnEvent, r#"{"signal":"$id"}"#, "/signal")),
    command("compensate", "Add compensation handler", "", |_, node| lacks(node, Slot::OnCompensate),
        |studio, key| append(studio, key, Slot::OnCompensate, "{}", "")),
    command("exit", "Add termination handler", "", |_, node| lacks(node, Slot::OnTerminate),
        |studio, key| append(studio, key, Slot::OnTerminate, "{}", "")),
    command("rename", "Rename", "F2", |_, node| node.kind.has_id(), |studio, key| studio.inspect(key, "/name")),
    command("rename", "Inspect", "Enter", |_, _| true, |studio, key| studio.inspect(key, "")),
    harmless(command("chevron", "Collapse or expand", "Space", Arrangement::can_collapse, Studio::toggle_collapsed)),
    many(command("copy", "Copy", "Ctrl+C", is_activity, |studio, _| studio.copy(false))),
    many(command("cut", "Cut", "Ctrl+X", is_activity, |studio, _| studio.copy(true))),
    many(command("paste", "Paste", PASTE, |_, _| true, |studio, _| studio.ask_to_paste())),
    many(command("copy", "Duplicate", "Ctrl+D", is_activity, |studio, _| studio.duplicate())),
    many(command("up", "Move up", "Alt+Up", is_movable, |studio, _| shift(studio, -1))),
    many(command("down", "Move down", "Alt+Down", is_movable, |studio, _| shift(studio, 1))),
    command("up", "Move to the previous gap", "Alt+Left", is_activity, |studio, key| _ = studio.edit(studio.current().step(key, -1))),
    command("down", "Move to the next gap", "Alt+Right", is_activity, |studio, key| _ = studio.edit(studio.current().step(key, 1))),
    many(command("move", "Move to…", "M", is_activity, choose_destination)),
    many(command("select", "Select the previous step too", "Shift+Up", is_activity, |studio, _| studio.extend_selection(-1))),
    many(command("select", "Select the next step too", "Shift+Down", is_activity, |studio, _| studio.extend_selection(1))),
    many(command("select", "Select all", "Ctrl+A", |_, _| true, |studio, _| studio.select_all())),
    command("sequence", "Select the sequence around it", "", |document, node| {
        document.parent(node.key).is_some_and(|parent| document.is_lane(parent))
    }, |studio, key| _ = studio.current().parent(key).map(|parent| studio.inspect(parent.key, ""))),
    many(command("delete", "Delete", "Delete", |_, node| node.kind != Kind::Process, |studio, _| studio.delete())),
];

#[rustfmt::skip]
static GENERAL: &[Command] = &[
    editing(general("undo", "Undo", "Ctrl+Z", |studio, _| studio.travel(true))),
    editing(general("redo", "Redo", "Ctrl+Shift+Z", |studio, _| studio.travel(false))),
    general("search", "Search", "Ctrl+F", |studio, _| {
        studio.open_panel.set(Some(Panel::Left));
        studio.focus(&["[type=search]"]);
    }),
    editing(general("source", "Switch between canvas and source", "Ctrl+E", |studio, _| studio.show_source(!studio.shows_source.get_untracked()))),
    general("chevron", "Collapse all", "", |studio, _| studio.collapse_all()),
    general("chevron", "Expand all", "", |studio, _| studio.collapsed.set(Default::default())),
    general("new", "New blank process", "", |studio, _| library::start_blank(studio)),
    general("new", "New BPMN diagram", "", |studio, _| studio.with_part(parts::start_bpmn(studio))),
    general("open", "Open a file", "Ctrl+O", |studio, _| files::choose(studio)),
    general("open", "Open a folder", "", |studio, _| files::choose_folder(studio)),
    general("save", "Save file", "Ctrl+S", |studio, _| files::save(studio)),
    general("image", "Export SVG", "", |studio, _| studio.open_extra(Extra::ExportSvg)),
    general("save", "Export as BPMN", "", |studio, _| studio.with_part(parts::export_bpmn(studio))),
    storing(general("library", "Library", "", |studio, _| studio.open_extra(Extra::Library))),
    storing(general("library", "Keep this version in the library", "", |studio, _| studio.open_extra(Extra::KeepDraft))),
    general("compare", "Compare with…", "", |studio, _| studio.open_extra(Extra::Comparing)),
    storing(general("theme", "Theme…", "", |studio, _| bar::offer_themes(studio))),
    general("keys", "Keyboard shortcuts", "?", |studio, _| studio.open_extra(Extra::Keys)),
];

/// These keys are left to the browser, whose paste event needs no permission.
pub const PASTE: &str = "Ctrl+V";

/// The keys that no command has.
const OTHER_KEYS: [(&str, &str); 7] = [
    ("Select in reading order", "Up Down Home End"),
    ("Select the container, or go inside", "Left Right"),
    ("List commands", "Ctrl+K"),
    ("Confirm a field, and add the next step", "Shift+Enter"),
    ("Complete a name in an expression", "Ctrl+Space"),
    ("Back to the canvas, and to one selected step", "Escape"),
    ("Zoom in, out, to fit", "+ - 0"),
];

impl Command {
    fn choice(&'static self, studio: Studio) -> Choice {
        Choice::new(self.icon, translate(self.label), self.keys, move || {
            (self.run)(studio, studio.selection.get_untracked())
        })
    }
}

/// The commands for these nodes.
pub fn available(document: &Document, keys: &[Key]) -> Vec<&'static Command> {
    let fits = |command: &&Command| {
        document.notation().is_none()
            && (command.takes_many || keys.len() == 1)
            && keys.iter().all(|key| {
                document
                    .get(*key)
                    .is_some_and(|node| (command.applies)(document, node))
            })
    };
    COMMANDS.iter().filter(fits).collect()
}

fn add_arm(studio: Studio, key: Key) {
    studio.add_at(Gap::Arm(key));
}

fn append(studio: Studio, key: Key, slot: Slot, template: &str, field: &str) {
    studio.create(studio.current().append(key, slot, parse(template)), field);
}

fn shift(studio: Studio, direction: isize) {
    let keys = studio.selected();
    if studio
        .edit(studio.current().shift(&keys, direction))
        .is_some()
    {
        studio.select_many(keys);
    }
}

fn choose_destination(studio: Studio, _: Key) {
    let (document, keys) = (studio.current(), studio.selected());
    let gaps = document.gaps().into_iter().filter(|gap| {
        keys.iter()
            .all(|key| document.check_move(*key, *gap).is_ok())
    });
    let choice = |gap: Gap| {
        let parent = document
            .parent(gap.key())
            .filter(|_| matches!(gap, Gap::Before(_) | Gap::After(_)));
        let hint = parent.map(|parent| {
            t!(
                "in {0}|place",
                document.full_title(document.visible(parent))
            )
        });
        let action = move || studio.move_to(&studio.selected(), gap);
        Choice::new(
            "move",
            capitalize(document.describe_gap(gap)),
            hint.unwrap_or_default(),
            action,
        )
    };
    studio.offer(
        t!("Move {0}", studio.describe(&keys)),
        gaps.map(choice).collect(),
    );
}

impl Studio {
    /// Such as "Pay claim" or "3 steps".
    pub(crate) fn describe(self, keys: &[Key]) -> String {
        let document = self.current();
        match keys {
            [key] => document.title(&document[*key]),
            _ if document.notation().is_some() => count(keys.len(), t!("element")),
            _ => count(keys.len(), t!("step")),
        }
    }

    pub(crate) fn delete(self) {
        let keys = self.selected();
        self.edit_and_tell(
            self.current().delete(&keys),
            t!("Deleted {0}.", self.describe(&keys)),
        );
    }

    pub(crate) fn move_to(self, keys: &[Key], gap: Gap) {
        if self.edit(self.current().move_to(keys, gap)).is_some() {
            self.select_many(keys.to_vec());
        }
    }

    pub(crate) fn connect(self, from: Key, to: Key) {
        self.create(self.current().connect(from, to), "/when");
    }

    pub(crate) fn choose_link_target(self, from: Key) {
        let document = self.current();
        let targets = document.nodes().filter(|node| {
            !document.is_lane(node) && document.check_connection(from, node.key).is_ok()
        });
        let choice = |node: &Node| {
            let to = node.key;
            Choice::new(
                node.icon(),
                document.title(node),
                translate(node.kind.about().label),
                move || self.connect(from, to),
            )
        };
        let choices: Vec<_> = targets.map(choice).collect();
        if choices.is_empty() {
            return self.tell(
                t!("There is nothing to link to. Add a step to another branch first.").into(),
            );
        }
        self.offer(t!("Link {0} to", document.title(&document[from])), choices);
    }

    fn allowed(
        self,
        commands: impl IntoIterator<Item = &'static Command>,
    ) -> Vec<&'static Command> {
        commands
            .into_iter()
            .filter(|command| self.is_editable() || !command.edits)
            .filter(|command| !(command.stores && embedding::is_embedded()))
            .collect()
    }

    /// Lists what can be done to the selection, and then to the process, with the shortcuts.
    pub(crate) fn offer_commands(self) {
        let keys = self.selected();
        let commands = self.allowed(available(&self.current(), &keys).into_iter().chain(GENERAL));
        let notation = untrack(|| self.notation());
        let mut choices = notation.map_or_else(Vec::new, |file| file.choices(self));
        choices.extend(commands.iter().map(|command| command.choice(self)));
        self.offer(t!("Actions for {0}", self.describe(&keys)), choices);
    }

    pub(crate) fn offer_general_commands(self) {
        let choices = self
            .allowed(GENERAL)
            .iter()
            .map(|command| command.choice(self))
            .collect();
        self.offer(t!("Commands").into(), choices);
    }

    pub(crate) fn list_keys(self) {
        self.open_dialog(t!("Keyboard shortcuts").into(), "narrow", move || {
            let keys = |command: &Command| (command.label, command.keys);
            let own = match self.current().notation() {
                Some(file) => file.keys(),
                None => COMMANDS.iter().map(keys).collect(),
            };
            let commands = own.into_iter().chain(GENERAL.iter().map(keys));
            let row = |(label, keys): (&'static str, &str)| {
                let keys = keys
                    .split(' ')
                    .map(|key| element("kbd", "", None, vec![span("", key.into())]));
                div(
                    "",
                    [span("", translate(label).into())]
                        .into_iter()
                        .chain(keys)
                        .collect(),
                )
            };
            div(
                "keys",
                OTHER_KEYS
                    .into_iter()
                    .chain(commands)
                    .filter(|(_, keys)| !keys.is_empty())
                    .map(row)
                    .collect(),
            )
        });
    }

    /// Handles the keys that work wherever the focus is.
    pub(crate) fn press_anywhere(self, event: &KeyboardEvent) {
        let keys = shortcut(event).replace("Ctrl+Y", "Ctrl+Shift+Z");
        let is_typing = closest(event, "input, textarea, select").is_some();
        // Search boxes and the source keep the browser's own undo, and the source its search.
        let is_for_the_box = keys.ends_with("+Z")
            && closest(event, "[type=search], .source").is_some()
            || keys == "Ctrl+F" && closest(event, ".source").is_some();
        if is_for_the_box || is_typing && !keys.starts_with("Ctrl+") || event.default_prevented() {
            return;
        }
        match self
            .allowed(GENERAL)
            .into_iter()
            .find(|command| command.keys == keys && !keys.is_empty())
        {
            Some(command) => (command.run)(self, self.selection.get_untracked()),
            None if keys == "Ctrl+K" => self.offer_commands(),
            None => return,
        }
        event.prevent_default();
    }

    /// Handles a key on the canvas or in the outline. `rows` are what the arrows go through.
    pub(crate) fn press(self, event: &KeyboardEvent, rows: &dyn Fn() -> Vec<Key>) {
        let (document, key) = (self.current(), self.selection.get_untracked());
        if (document.notation()).is_some_and(|file| file.press(self, event)) {
            return event.prevent_default();
        }
        let neighbour = |direction: isize| {
            let rows = rows();
            let here = rows
                .iter()
                .position(|row| *row == document.visible(&document[key]).key);
            rows.get(here.map_or(Some(0), |here| here.checked_add_signed(direction))?)
                .copied()
        };
        let target = match shortcut(event).as_str() {
            "Up" => neighbour(-1),
            "Down" => neighbour(1),
            "Home" => rows().first().copied(),
            "End" => rows().last().copied(),
            "Left" => document
                .parent(key)
                .map(|parent| document.visible(parent).key),
            "Right" => document
                .outline_children(&document[key])
                .first()
                .map(|child| child.key),
            "Escape" if !self.others.read_untracked().is_empty() => Some(key),
            "" | PASTE => return,
            keys => {
                let selected = self.selected();
                let commands = self.allowed(available(&document, &selected));
                let Some(command) = commands.into_iter().find(|command| command.keys == keys)
                else {
                    return;
                };
                let key = selected[0];
                (command.run)(self, key);
                None
            }
        };
        event.prevent_default();
        target.inspect(|target| self.select(*target));
    }
}

/// Spells a key press such as "Ctrl+Shift+Z". The command key counts as Ctrl.
pub fn shortcut(event: &KeyboardEvent) -> String {
    let modifiers = [
        (event.ctrl_key() || event.meta_key(), "Ctrl+"),
        (event.alt_key(), "Alt+"),
        (event.shift_key() && event.key() != "?", "Shift+"),
    ];
    let held: String = modifiers
        .into_iter()
        .filter_map(|(is_held, name)| is_held.then_some(name))
        .collect();
    let key = event
        .key()
        .replace(' ', "Space")
        .replace("Arrow", "")
        .replace("Backspace", "Delete");
    held + &capitalize(key)
}
