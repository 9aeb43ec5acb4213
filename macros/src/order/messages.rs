//! The wording of the compiler's errors about an order.

use syn::Ident;
use syn::ext::IdentExt;

use super::options::{All, Level};

pub(super) struct Message {
    /// Names the trait that carries the text. The compiler shows it in a `help` line.
    pub(super) key: String,
    pub(super) headline: String,
    pub(super) label: String,
    pub(super) files: String,
    pub(super) fix: String,
}

fn name(level: &Level) -> Ident {
    level.name.unraw()
}

fn files(levels: &[&Level]) -> String {
    let each = levels.iter().map(|level| format!("`{}` is {}", name(level), level.file));
    each.collect::<Vec<_>>().join("; ")
}

pub(super) fn inverted(held: &Level, wanted: &Level) -> Message {
    let (outer, inner) = (name(wanted), name(held));
    Message {
        label: format!("`{outer}` must come before `{inner}`"),
        fix: format!("take `{outer}` first, or drop the `{inner}` guard before this"),
        ..unrelated(held, wanted)
    }
}

pub(super) fn unrelated(held: &Level, wanted: &Level) -> Message {
    let files = files(&[wanted, held]);
    let (held, wanted) = (name(held), name(wanted));
    Message {
        key: format!("{wanted}_under_{held}"),
        headline: format!("cannot take `{wanted}` while `{held}` is held"),
        label: format!("`{wanted}` and `{held}` never nest, in either direction"),
        files,
        fix: format!("drop the `{held}` guard before this"),
    }
}

pub(super) fn repeated(level: &Level) -> Message {
    let name = name(level);
    Message {
        key: format!("{name}_twice"),
        headline: format!("cannot take a second `{name}` while `{name}` is held"),
        label: format!("`{name}` is taken again here"),
        files: files(&[level]),
        fix: format!(
            "take both in one batch, `lock([first, second])`, which sorts them; \
             to rely on the lock that is held, declare only `holds({name})`"
        ),
    }
}

pub(super) fn unreached(declared: &Level, wanted: &Level) -> Message {
    let files = files(&[wanted, declared]);
    let (declared, name) = (name(declared), name(wanted));
    Message {
        key: format!("{name}_outside_{declared}"),
        headline: format!("cannot take `{name}` in a function that acquires `{declared}`"),
        files,
        ..undeclared(wanted)
    }
}

pub(super) fn undeclared(level: &Level) -> Message {
    let name = name(level);
    Message {
        key: format!("{name}_undeclared"),
        headline: format!("cannot take `{name}` in a function that declares no `acquires(..)`"),
        label: format!("the caller may hold a lock that `{name}` cannot follow"),
        files: files(&[level]),
        fix: format!("declare `#[lock_level(acquires({name}))]` on this function"),
    }
}

pub(super) fn upgrade(level: &Level) -> Message {
    let name = name(level);
    Message {
        key: format!("{name}_upgrade"),
        headline: format!("cannot take `{name}` exclusively while `Shared<{name}>` is held"),
        label: "a shared hold cannot be upgraded: two readers that did so would deadlock".into(),
        fix: "drop the shared guard first, or take the lock exclusively from the start".into(),
        ..repeated(level)
    }
}

pub(super) fn under_writer(held: &Level, wanted: &Level) -> Message {
    let (outer, inner) = (name(held), name(wanted));
    Message {
        headline: format!("cannot take `{inner}` while `{outer}` is held exclusively"),
        label: format!("`{inner}` may follow only `Shared<{outer}>`"),
        fix: format!("take `{outer}` with `.shared()`, or do without `{inner}`"),
        ..unrelated(held, wanted)
    }
}

/// `held` is the writer of a level whose readers may come anywhere.
pub(super) fn after_last(held: &Level, wanted: &Level) -> Message {
    let (outer, inner) = (name(held), name(wanted));
    Message {
        headline: format!("cannot take `{inner}` while `{outer}` is held exclusively"),
        label: format!("readers wait for `{outer}` under any lock, so its writer takes none"),
        ..unrelated(held, wanted)
    }
}

pub(super) fn beyond_reader(declared: &Level, wanted: &Level) -> Message {
    let (reader, name) = (name(declared), name(wanted));
    Message {
        key: format!("{name}_outside_shared_{reader}"),
        headline: format!(
            "cannot take `{name}` in a function that acquires only `Shared<{reader}>`"
        ),
        ..unreached(declared, wanted)
    }
}

pub(super) fn unheld(level: &Level) -> Message {
    let name = name(level);
    let message = unproven(level, &name.to_string());
    if !level.shared {
        return message;
    }
    Message {
        headline: format!(
            "this call needs `{name}` as a writer, and a reader's proof is not enough"
        ),
        label: format!("no proof of an exclusive hold of `{name}` here"),
        fix: format!(
            "take `{name}` without `.shared()` and use its guard, or add `holds({name})` to this \
             function; a function that only reads declares `holds(Shared<{name}>)`"
        ),
        ..message
    }
}

pub(super) fn unread(level: &Level) -> Message {
    let name = name(level);
    Message { key: format!("{name}_read"), ..unproven(level, &format!("Shared<{name}>")) }
}

pub(super) fn not_all_held(level: &Level, all: &All) -> Message {
    let (name, set, parent) = (name(level), all.name.unraw(), &all.under.name);
    Message {
        key: format!("{set}_held"),
        files: format!("`{set}` is every `{name}` ({}), listed under `{parent}`", level.file),
        fix: format!(
            "take `{set}` under `{parent}` and use that guard, or add `holds({set})` to this \
             function; a batch does not prove it"
        ),
        ..unproven(level, &set.to_string())
    }
}

/// `needed` is the level as `holds(..)` names it.
fn unproven(level: &Level, needed: &str) -> Message {
    let name = name(level);
    Message {
        key: format!("{name}_held"),
        headline: format!("this call needs `{needed}`, which is not known to be held"),
        label: format!("no proof of `{needed}` here"),
        files: files(&[level]),
        fix: format!(
            "take `{name}` and use its guard, or add `holds({needed})` to this function; \
             from an `Option` or a batch, use `guard.token_for(&lock)`"
        ),
    }
}
