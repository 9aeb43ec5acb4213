//! `#[lock_level]` beside other crates' macros, and other attributes.

use async_trait::async_trait;
use mkit_locks::level::{Ref, Worktree};
use mkit_locks::{Error, Repo, Token, Unlocked, lock_level};
use mkit_locks_ui_tests::compiler::Crate;
use mkit_locks_ui_tests::scratch_repo;

const MAIN: &str = "refs/heads/main";

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn methods_under_async_trait_take_bare_tokens_and_can_be_spawned() {
    #[async_trait]
    trait Transport: Send + Sync {
        #[lock_level(acquires(Ref))]
        async fn advance(&self, locks: Token, name: &str) -> Result<(), Error>;

        async fn push(&self) -> Result<(), Error>;
    }

    #[async_trait]
    impl Transport for Repo {
        #[lock_level(acquires(Ref))]
        async fn advance(&self, locks: Token, name: &str) -> Result<(), Error> {
            let branch = locks.lock_async(self.reference(name)).await?;
            tokio::task::yield_now().await;
            branch.proof::<Ref>().require(&self.reference(name))
        }

        #[lock_level(entry(locks), acquires(Worktree))]
        async fn push(&self) -> Result<(), Error> {
            let mut tree = locks.lock_async(self.worktree()).await?;
            self.advance(tree.token(), MAIN).await?;
            tree.proof::<Worktree>().require(&self.worktree())
        }
    }

    let (_root, repo) = scratch_repo();
    let transport: Box<dyn Transport> = Box::new(repo);
    tokio::spawn(async move { transport.push().await }).await.unwrap().unwrap();
}

#[test]
fn an_entry_function_is_a_holder_on_either_side_of_tokio_main() {
    macro_rules! main_with {
        ($(#[$attribute:meta])*; $locks:ident) => {{
            $(#[$attribute])*
            async fn run(repo: &Repo) -> Result<(), Error> {
                let tree = $locks.lock_async(repo.worktree()).await?;
                tree.proof::<Worktree>().require(&repo.worktree())
            }
            run(&scratch_repo().1)
        }};
    }

    main_with!(#[tokio::main] #[lock_level(entry(locks), acquires(Worktree))]; locks).unwrap();
    main_with!(#[lock_level(entry(locks), acquires(Worktree))] #[tokio::main]; locks).unwrap();
}

#[test]
fn a_trait_can_be_mocked_and_implemented() {
    #[lock_level]
    #[mockall::automock]
    trait Store {
        #[lock_level(acquires(Ref))]
        fn write(&self, locks: Token, name: &str) -> bool;
    }

    impl Store for Repo {
        #[lock_level(acquires(Ref))]
        fn write(&self, locks: Token, name: &str) -> bool {
            locks.lock(self.reference(name)).is_ok()
        }
    }

    let mut mock = MockStore::new();
    mock.expect_write().times(2).returning(|_locks, name| name == MAIN);
    let (_root, repo) = scratch_repo();
    for store in [&mock as &dyn Store, &repo] {
        assert!(store.write(Unlocked::new().token(), MAIN));
        assert!(!store.write(Unlocked::new().token(), "no name"));
    }
}

#[test]
fn a_users_own_unlocked_is_no_second_root() {
    mod vault {
        pub(super) struct Unlocked;
        pub(super) struct Vault<State>(pub(super) Option<State>);

        impl Unlocked {
            pub(super) fn new() -> Self {
                Self
            }
        }

        impl<State> Vault<State> {
            pub(super) fn new() -> Self {
                Self(None)
            }
        }
    }
    use vault::{Unlocked, Vault};

    #[lock_level(entry(_locks), acquires(Ref))]
    fn open() -> bool {
        Vault::<Unlocked>::new().0.replace(vault::Unlocked::new()).is_none()
    }

    assert!(open());
}

#[test]
fn each_spelling_of_a_new_root_is_refused() {
    for root in ["Unlocked", "<Unlocked>", "mkit_locks::Unlocked", "::mkit_locks::Unlocked"] {
        let source = format!(
            "use mkit_locks::{{*, level::*}};
             #[lock_level(holds(Ref))] pub fn run(_locks: Token) {{ let _root = {root}::new(); }}"
        );
        let errors = Crate::new(&source).errors();
        assert!(matches!(&errors[..], [only] if only.headline.contains("new root")), "{root}");
    }
}

#[test]
fn a_token_is_passed_as_it_is_to_generic_functions_and_its_name_can_be_rebound() {
    fn size<T>(_: T) -> usize {
        size_of::<T>()
    }

    #[lock_level(acquires(Ref))]
    fn measure(locks: Token) -> usize {
        size(locks)
    }

    #[lock_level(acquires(Ref))]
    fn rebind(locks: Token) -> usize {
        let locks = [size(locks), 0];
        size(locks)
    }

    assert_eq!(measure(Unlocked::new().token()), 0);
    assert_eq!(rebind(Unlocked::new().token()), 2 * size_of::<usize>());
}

#[test]
fn a_deprecated_level_warns_where_it_is_used_and_not_where_it_is_declared() {
    let source = r#"use mkit_locks::{LockOrder, Token, lock_level};
        #[derive(LockOrder)]
        pub enum Store {
            #[deprecated = "use Index"]
            #[level(file = "old.lock", shared)]
            Old,
            #[level(file = "index.lock", after(Shared<Old>))]
            Index,
        }"#;
    Crate::new(&source.replace(", Token, lock_level", "")).assert_clean();
    let user = format!("{source}\n#[lock_level(holds(Old))] pub fn run(_locks: Token) {{}}");
    let found = Crate::new(&user).check();
    let found: Vec<_> = found.iter().map(|it| (it.line, it.headline.as_str())).collect();
    assert_eq!(found, [(10, "use of deprecated struct `Old`: use Index")]);
}

#[test]
fn inner_attributes_and_docs_stay_the_functions() {
    let source = "//! A user.
        #![deny(missing_docs, unused)]
        use mkit_locks::{level::Ref, lock_level};
        /// Runs.
        #[lock_level(entry(locks), acquires(Ref))]
        pub fn run(unused: u8) {
            //! Inside.
            #![allow(unused_variables)]
        }";
    let user = Crate::new(source);
    user.assert_clean();
    assert!(user.doc_page("fn.run.html").contains("Inside."));
}

#[test]
fn an_implementation_keeps_the_docs_of_its_trait() {
    let source = "use mkit_locks::{Token, level::Ref, lock_level};
        pub trait Store {
            /// Writes one ref.
            #[lock_level(holds(Ref))] fn write(&self, locks: Token);
        }
        pub struct Disk;
        impl Store for Disk { #[lock_level(holds(Ref))] fn write(&self, _locks: Token) {} }";
    assert!(Crate::new(source).doc_page("struct.Disk.html").contains("Writes one ref."));
}

#[test]
fn an_async_body_behaves_as_a_plain_one() {
    struct Counter(u8);

    impl Counter {
        #[lock_level(entry(_locks), acquires(Ref))]
        async fn add(
            &mut self,
            (left, right): (u8, u8),
            mut text: &str,
        ) -> Result<Box<dyn ToString>, Box<dyn std::error::Error>> {
            text = text.trim();
            if text.is_empty() {
                return Ok(Box::new("nothing"));
            }
            self.0 += left + right + std::future::ready(text.parse::<u8>()?).await;
            Ok(Box::new(self.0))
        }

        #[lock_level(acquires(Ref))]
        async fn digits(self, _locks: Token<'_>) -> impl Iterator<Item = u8> {
            0..self.0
        }
    }

    futures::executor::block_on(async {
        let mut counter = Counter(0);
        assert_eq!(counter.add((1, 2), " 3").await.unwrap().to_string(), "6");
        assert_eq!(counter.add((1, 2), "").await.unwrap().to_string(), "nothing");
        assert!(counter.add((1, 2), "x").await.is_err());
        assert_eq!(counter.digits(Unlocked::new().token()).await.count(), 6);
    });
}
