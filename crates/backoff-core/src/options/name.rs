/// An operation's name, for `.logged` and `.metered`: `&str`, `String`, `Arc<str>` or an `Option` of
/// those, where `None` turns the option off.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a name: pass a `&str` or a `String`")]
pub trait Name {
    /// The name, if there is one.
    fn name(&self) -> Option<&str>;
}

impl<A: AsRef<str> + ?Sized> Name for &A {
    fn name(&self) -> Option<&str> {
        Some(A::as_ref(self))
    }
}

impl<N: Name> Name for Option<N> {
    fn name(&self) -> Option<&str> {
        self.as_ref()?.name()
    }
}

#[cfg(all(feature = "alloc", target_has_atomic = "ptr"))]
impl Name for alloc::sync::Arc<str> {
    fn name(&self) -> Option<&str> {
        Some(self)
    }
}

#[cfg(feature = "alloc")]
impl Name for alloc::string::String {
    fn name(&self) -> Option<&str> {
        Some(self)
    }
}
