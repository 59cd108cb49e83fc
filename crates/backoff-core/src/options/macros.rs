//! What turns the table in `methods` into methods, here and in other crates.

// These keep their input only if core has a feature. A `cfg` in an exported macro would ask about
// the features of the crate that calls it.

#[cfg(feature = "std")]
#[doc(hidden)]
#[macro_export]
macro_rules! __if_std {
    ($($input:tt)*) => { $($input)* };
}

#[cfg(not(feature = "std"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __if_std {
    ($($input:tt)*) => {};
}

#[cfg(feature = "tracing")]
#[doc(hidden)]
#[macro_export]
macro_rules! __if_tracing {
    ($($input:tt)*) => { $($input)* };
}

#[cfg(not(feature = "tracing"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __if_tracing {
    ($($input:tt)*) => {};
}

#[cfg(feature = "metrics")]
#[doc(hidden)]
#[macro_export]
macro_rules! __if_metrics {
    ($($input:tt)*) => { $($input)* };
}

#[cfg(not(feature = "metrics"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __if_metrics {
    ($($input:tt)*) => {};
}

/// Writes the option methods of a builder that keeps a
/// [`TypedSettings`](crate::options::TypedSettings) in a field, so that a crate that wraps a client
/// has every option, and no list of its own.
///
/// ```
/// use backoff_core::{Policy, options::TypedSettings, settings_methods};
///
/// struct Request<'a> {
///     settings: TypedSettings<'a, std::io::Error>,
/// }
///
/// impl<'a> Request<'a> {
///     settings_methods!(settings: 'a, std::io::Error);
/// }
///
/// let request = Request { settings: TypedSettings::new(Policy::DEFAULT) }.cost(500);
/// ```
#[cfg(feature = "std")]
#[macro_export]
macro_rules! settings_methods {
    ($field:tt: $life:lifetime, $error:ty) => {
        $crate::__options!([forward $field], $life, $error);
    };
}

/// Writes the rows of `__options!` as the methods of a call's builder, of `TypedSettings` (`keep`),
/// or of a type that has one of those in a field (`forward`).
#[doc(hidden)]
#[macro_export]
macro_rules! __option_rows {
    ($form:tt $(
        $(#[$doc:meta])* fn $name:ident $arguments:tt
        $(call $generics:tt -> $option:ty, $output:ty $(where $bounds:tt)? { $make:expr } $(.$then:ident())?;)?
        kept $kept:tt $(where $kept_bounds:tt)? |$this:ident| $keep:block
    )*) => {$(
        $crate::__option_rows! { @$form [$(#[$doc])*] $name $arguments
            [$($generics $option, $output, [$($bounds)?] $make, $($then)?)?]
            [$kept [$($kept_bounds)?] $this $keep]
        }
    )*};
    (@[call $($builder:tt)*] $docs:tt $name:ident $arguments:tt [] $kept:tt) => {};
    (@[call $builder:ident<$($fixed:ty),*>] [$($doc:tt)*] $name:ident ($($argument:ident: $type:ty),*)
        [[$($generics:tt)*] $option:ty, $output:ty, [$([$($bounds:tt)*])?] $make:expr, $($then:ident)?] $kept:tt
    ) => {
        $($doc)*
        pub fn $name<$($generics)*>(self, $($argument: $type),*) -> $builder<$($fixed,)* With<O, $option>, $output, W>
        where
            $($($bounds)*)?
        {
            self.map(|o, m, w| (With(o, $make), m, w))$(.$then())?
        }
    };
    (@[keep] [$($doc:tt)*] $name:ident ($($argument:ident: $type:ty),*) $call:tt
        [[$($generics:tt)*] [$([$($bounds:tt)*])?] $this:ident $keep:block]
    ) => {
        $($doc)*
        pub fn $name<$($generics)*>(self, $($argument: $type),*) -> Self
        where
            $($($bounds)*)?
        {
            let $this = self;
            $keep
        }
    };
    (@[forward $field:tt] [$($doc:tt)*] $name:ident ($($argument:ident: $type:ty),*) $call:tt
        [[$($generics:tt)*] $($rest:tt)*]
    ) => {
        $($doc)*
        pub fn $name<$($generics)*>(mut self, $($argument: $type),*) -> Self {
            self.$field = self.$field.$name($($argument),*);
            self
        }
    };
}
