//! The small pictures inside shapes, each around the origin and about 20 units across.

/// A closed outline, and the lines on top of it.
#[derive(Clone, Copy)]
pub struct Glyph(pub &'static str, pub &'static str);

pub const MESSAGE: Glyph = Glyph("M-9-6.5h18v13h-18z", "M-9-6.5 0 1 9-6.5");
pub const PENTAGON: Glyph = Glyph("M0-10.5 10-3.2 6.2 8.5h-12.4L-10-3.2z", "");
pub const PLUS: Glyph = Glyph("M-3-10h6v7h7v6h-7v7h-6v-7h-7v-6h7z", "");
pub const REWIND: Glyph = Glyph("M-10 0-1.5-6.5v13zM-1.5 0 7-6.5v13z", "");

pub const COLLAPSED: Glyph = Glyph("M-7-7h14v14h-14z", "M-4 0h8M0-4v8");
pub const LOOP: Glyph = Glyph("", "M3.5 5A6 6 0 1 0-3.8 4.7M-7.5 5.3l4.2-.2-.4-4.2");
pub const PARALLEL: Glyph = Glyph(
    "M-5.5-6h1.4v12h-1.4zM-.7-6h1.4v12h-1.4zM4.1-6h1.4v12h-1.4z",
    "",
);
pub const SEQUENTIAL: Glyph = Glyph(
    "M-6-5.5v1.4h12v-1.4zM-6-.7v1.4h12v-1.4zM-6 4.1v1.4h12v-1.4z",
    "",
);
pub const AD_HOC: Glyph = Glyph("M-7 2C-4-6-1-2 1-1s4 1 6-1C4 6 1 2-1 1s-4-1-6 1z", "");
pub const ARROW: Glyph = Glyph("M-8-3h9v-5l8 8-8 8v-5h-9z", "");

/// By the name of an event definition, without its ending.
pub fn trigger(name: &str) -> Option<Glyph> {
    Some(match name {
        "message" => MESSAGE,
        "timer" => Glyph(
            "M-10.5 0a10.5 10.5 0 1 0 21 0 10.5 10.5 0 1 0-21 0z",
            "M1.5-6.5 0 0h5M0-10.5v2M0 10.5v-2M-10.5 0h2M10.5 0h-2M5.2-9.1l-.9 1.6M9.1-5.2l-1.6.9M5.2 9.1l-.9-1.6M9.1 5.2l-1.6-.9M-5.2-9.1l.9 1.6M-9.1-5.2l1.6.9M-5.2 9.1l.9-1.6M-9.1 5.2l1.6-.9",
        ),
        "signal" => Glyph("M0-10 9 6h-18z", ""),
        "error" => Glyph("M-8.5 8.5-3.5-8.5 2.8 1.2 8.5-8.5 3.5 8.5-2.8-.8z", ""),
        "escalation" => Glyph("M0-10 7 8.5 0 1.5-7 8.5z", ""),
        "conditional" | "variableListener" => Glyph(
            "M-7-8.5h14v17h-14z",
            "M-4.5-5h9M-4.5-1.7h9M-4.5 1.7h9M-4.5 5h9",
        ),
        "compensate" => REWIND,
        "cancel" => Glyph(
            "M0-3.5 5.5-9 9-5.5 3.5 0 9 5.5 5.5 9 0 3.5-5.5 9-9 5.5-3.5 0-9-5.5-5.5-9z",
            "",
        ),
        "link" => ARROW,
        "terminate" => Glyph("M-10.5 0a10.5 10.5 0 1 0 21 0 10.5 10.5 0 1 0-21 0z", ""),
        _ => return None,
    })
}

/// By the name of a task's element, in lower case and without `global`.
pub fn task(name: &str) -> Option<Glyph> {
    Some(match name {
        "usertask" => Glyph(
            "M-8 9v-3q0-5 8-5t8 5v3zM-4.2-4.6a4.2 4.2 0 1 0 8.4 0 4.2 4.2 0 1 0-8.4 0z",
            "M-4.5 9v-3M4.5 9v-3",
        ),
        "servicetask" => Glyph(
            "M-1.5-9h3l.4 2.5 1.4.6 2-1.5 2.1 2.1-1.5 2 .6 1.4 2.5.4v3l-2.5.4-.6 1.4 1.5 2-2.1 2.1-2-1.5-1.4.6-.4 2.5h-3l-.4-2.5-1.4-.6-2 1.5-2.1-2.1 1.5-2-.6-1.4-2.5-.4v-3l2.5-.4.6-1.4-1.5-2 2.1-2.1 2 1.5 1.4-.6z",
            "M-3 0a3 3 0 1 0 6 0 3 3 0 1 0-6 0",
        ),
        "sendtask" | "receivetask" => MESSAGE,
        "scripttask" => Glyph(
            "M-4-8h12c-9 6 5 10-4 16h-12c9-6-5-10 4-16z",
            "M-4-4h6M-3 0h6M-2 4h6",
        ),
        "manualtask" => Glyph(
            "M-9-2q3-5 6-5h4q2 1.4 0 2.8h7q2 1.4 0 2.8h1q2 1.4 0 2.8h-1q2 1.4 0 2.8h-2q2 1.4 0 2.8h-12q-3 0-3-3z",
            "M-3-4.2h4M1-1.4h7M1 1.4h7M1 4.2h5",
        ),
        "businessruletask" => Glyph(
            "M-9-7h18v14h-18z",
            "M-9-3h18M-9 2h18M-4-3v10M-9-5.7h18M-9-4.4h18",
        ),
        _ => return None,
    })
}

pub const EXCLUSIVE: Glyph = Glyph(
    "M-8.5-9h3L0-2.3 5.5-9h3L1.5 0l7 9h-3L0 2.3-5.5 9h-3l7-9z",
    "",
);
pub const FORK: Glyph = Glyph("M-1.5-12h3v10.5H12v3H1.5V12h-3V1.5H-12v-3h10.5z", "");
pub const COMPLEX: Glyph = Glyph(
    "M-1-12h2v24h-2zM12-1v2h-24v-2zM7.8-9.2l1.4 1.4-17 17-1.4-1.4zM9.2 7.8l-1.4 1.4-17-17 1.4-1.4z",
    "",
);
