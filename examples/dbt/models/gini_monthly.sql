{{ gini_frame.gini_by(ref('loans'), 'pd', 'bad', by=['month']) }}
