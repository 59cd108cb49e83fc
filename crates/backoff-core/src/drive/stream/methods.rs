/// The stream options, written once for the async and the blocking builder.
///
/// It expands inside an `impl` for `$builder<.., Flow<Src, H, K, Q>, O, M, W>` whose items are
/// `Result<V, E>`, and which has a `map_flow` method to replace the flow.
macro_rules! stream_options {
    ($builder:ident<$($fixed:ty),*>) => {
        /// Gives a stream that was cut short an error of your own. That is then classified, logged
        /// and returned like any other.
        pub fn cut_error<F: FnMut() -> E>(
            self,
            make: F,
        ) -> $builder<$($fixed,)* Flow<Src, H, K, Q>, With<O, OwnError<F>>, M, W> {
            self.map(|o, m, w| (With(o, OwnError($crate::failure::Reason::StreamIncomplete, make)), m, w))
        }

        /// Says which items are only preamble, such as a model's "message started".
        ///
        /// They do not commit the stream. They are held back, delivered once at the commit point,
        /// and dropped on a retry. The 64th held item commits.
        #[cfg(feature = "alloc")]
        pub fn preamble<F: FnMut(&V) -> bool>(
            self,
            is_preamble: F,
        ) -> $builder<$($fixed,)* Flow<Src, $crate::drive::stream::Preamble<F, V>, K, Q>, O, M, W> {
            let hold = $crate::drive::stream::Preamble::new(is_preamble);
            self.map_flow(|flow| Flow::new(flow.source, hold, flow.completion, flow.tab))
        }

        /// Says which item completes the stream. An end without it is a failure, for
        /// [`Reason::StreamIncomplete`](crate::Reason).
        ///
        /// Later items are delivered too, but a later failure just ends the stream, since the
        /// output is whole. The error becomes [`Stopped`](crate::Stopped).
        pub fn complete_when<F: FnMut(&V) -> bool>(
            self,
            completes: F,
        ) -> $builder<$($fixed,)* Flow<Src, H, CompleteWhen<F>, Q>, O, Detailed<E>, W> {
            self.map_flow(|flow| Flow::new(flow.source, flow.hold, CompleteWhen(completes), flow.tab))
                .detailed()
        }

        /// Takes the place of [`complete_when`](Self::complete_when), for a stream that has
        /// heartbeats or whose output can stop being whole. The latest answer stands.
        ///
        /// A heartbeat ends a silence, but neither commits the stream nor reaches the consumer.
        /// The error becomes [`Stopped`](crate::Stopped).
        pub fn progress<F: FnMut(&V) -> $crate::drive::stream::completion::Progress>(
            self,
            progress: F,
        ) -> $builder<$($fixed,)* Flow<Src, H, $crate::drive::stream::ProgressBy<F>, Q>, O, Detailed<E>, W> {
            let completion = $crate::drive::stream::ProgressBy(progress);
            self.map_flow(|flow| Flow::new(flow.source, flow.hold, completion, flow.tab))
                .detailed()
        }

        /// Reads from the items what the stream really cost. The latest `Some` stands, once the stream
        /// has ended whole: its difference from `.cost` goes back to a throttle's known limits, or is
        /// owed to them.
        pub fn actual_cost<F: FnMut(&V) -> Option<u64>>(
            self,
            cost: F,
        ) -> $builder<$($fixed,)* Flow<Src, H, K, $crate::drive::stream::CostBy<F>>, O, M, W> {
            let tab = $crate::drive::stream::CostBy(cost, None);
            self.map_flow(|flow| Flow::new(flow.source, flow.hold, flow.completion, tab))
        }
    };
    (once $builder:ident<$($fixed:ty),*>) => {
        /// Retries failures after the commit point too, from the beginning.
        ///
        /// Items become [`Restartable`](crate::Restartable): before such a retry's wait, a marker
        /// tells the consumer to discard what it has.
        pub fn restartable(self) -> $builder<$($fixed,)* Flow<Restart<Op>, H, K, Q>, O, M, W> {
            self.map_flow(|flow| Flow::new(Restart(flow.source.0), flow.hold, flow.completion, flow.tab))
        }
    };
    (resume) => {
        /// Restarts the count and the deadline whenever an attempt that delivered an item fails.
        ///
        /// With [`reset_after`](Self::reset_after) the attempt must also have lasted that long, so
        /// connections that give one item and die still back off. Without it they are reopened
        /// after the schedule's first wait, but at most about ten times a second.
        pub fn reset_on_progress(mut self) -> Self {
            self.flow.source.reset_on_progress = true;
            self
        }
    };
}

pub(crate) use stream_options;
